"""The releases of Kononova et al.'s recipes."""

from ...files.pinned import PinnedFile

CREDIT = (
    "Kononova et al., Text-mined dataset of inorganic materials synthesis recipes, "
    "Scientific Data 6, 203 (2019)"
)
_PINNED_FOLDER = (
    "https://raw.githubusercontent.com/CederGroupHub/text-mined-synthesis_public/"
    "fca0a994ddb36b37d39b803e8a21880aaecb1d71"
)


RELEASES = {
    "solid-state": PinnedFile(
        "solid-state_dataset_2019-12-03.json.xz",
        "7559aafabfbe6be5ceef5cfeb5cbf046ce95f10c1ae0b3536d4e5eb427777e94",
        3_391_040,
        _PINNED_FOLDER,
    ),
    "sol-gel": PinnedFile(
        "sol-gel_dataset_20200713.json.xz",
        "d7d092b7f1b35b609669eb3530b48429eb349cf68b0621ce605bee18db609df8",
        1_568_696,
        _PINNED_FOLDER,
    ),
}
