import subprocess
import sys

from synreason.chemistry.oxidation_states import reported_states


def test_the_counts_are_those_that_smact_itself_gives():
    from smact.utils.oxidation import ICSD24OxStatesFilter

    theirs = {
        (row.element, row.oxidation_state): row.results_count
        for row in ICSD24OxStatesFilter().ox_states_df.itertuples()
        if row.oxidation_state and row.results_count
    }
    ours = {(s, state): n for s, counts in reported_states().items() for state, n in counts.items()}
    assert ours == theirs


def test_a_stated_oxidation_state_is_checked_without_importing_smact():
    program = """
import sys, synreason
sets = [["Fe(III)O"], ["Fe(II)O"]]
assert synreason.Scorer("paper").score_sets(sets, [["FeO"]]).rank == 2
assert not {"smact", "pandas", "numpy"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", program], check=True)
