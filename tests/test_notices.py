from synreason.notices import logger, no_notices


def test_notices_are_held_back_for_a_while_only(caplog):
    with no_notices():
        logger.warning("about an invented target")
    logger.warning("about the user's")
    assert caplog.messages == ["about the user's"]
