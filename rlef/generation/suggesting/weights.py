"""The baseline's constants. benchmarks/baseline_tuning.py fits all but `CHOSEN`."""

# What each of a recipe's measures in library.py adds to the logarithm of its vote.
LIKENESS = {
    "lacking_elements": -1.24,
    "further_elements": -0.57,
    "proportions": -0.54,
    "fine_proportions": -0.12,
    "other_amounts": -1.59,
    "group_proportions": -1.22,
    "oxygen": -1.58,
    "oxygen_ratio": -2.02,
    "oxygen_count": -0.75,
    "chalcogen": -1.42,
    "halogen": -1.36,
    "nitrogen": -1.27,
    "phosphorus": -0.57,
    "carbon": -0.68,
    "reports": 0.89,
    "reports_of_target": -0.38,
    "targets_in_system": -0.6,
}

# The literature is mostly oxides, and has too few cases to fit these.
CHOSEN = {"salts_where_thin": 4.0, "reactive_metals": -3.0}

# What each of a set's traits in ranking.py adds to the logarithm of its odds.
SET_TRAITS = CHOSEN | {
    "votes": 0.71,
    "wide_votes": 0.25,
    "near_votes": 0.23,
    "size": -0.97,
    "second_sources": 1.8,
    "fault": -3.77,
    "salts": -1.52,
    "elements": -0.33,
    "only_elements": 2.17,
    "nitrates": 0.96,
    "any_nitrate": -1.23,
    "only_nitrates": 1.44,
    "any_hydroxide": -0.42,
    "any_carbonate": -0.34,
    "any_hydrate": -0.7,
    "unwanted_oxygen": -1.16,
    "oxygen_as_needed": 0.84,
    "oxygen_given_off": -1.28,
    "used_together": 0.98,
    "within_a_recipe": -0.35,
    "a_whole_recipe": 0.07,
    "route": 0.25,
}

# The share of reported recipes that are among a draft's sets.
DRAFTED = 0.93
