"""The baseline's constants. benchmarks/baseline_tuning.py fits all but `CHOSEN`."""

# What each of a recipe's measures in nearness.py and library.py adds to the logarithm of its vote.
LIKENESS = {
    "lacking_elements": -1.26,
    "further_elements": -0.58,
    "proportions": -0.51,
    "fine_proportions": -0.07,
    "other_amounts": -1.7,
    "group_proportions": -1.41,
    "oxygen": -1.59,
    "oxygen_ratio": -1.98,
    "oxygen_count": -0.79,
    "chalcogen": -1.44,
    "halogen": -1.38,
    "nitrogen": -1.24,
    "phosphorus": -0.56,
    "carbon": -0.41,
    "reports": 0.84,
    "reports_of_target": -0.39,
    "targets_in_system": -0.52,
}

# The literature is mostly oxides, and has too few cases to fit these.
CHOSEN = {"salts_where_thin": 4.0, "reactive_metals": -3.0}

# What each of a set's traits in ranking.py adds to the logarithm of its odds.
SET_TRAITS = CHOSEN | {
    "votes": 0.67,
    "wide_votes": 0.27,
    "near_votes": 0.24,
    "size": -0.93,
    "second_sources": 1.88,
    "fault": -4.03,
    "salts": -1.47,
    "elements": -0.29,
    "only_elements": 2.21,
    "nitrates": 0.99,
    "any_nitrate": -1.23,
    "only_nitrates": 1.4,
    "any_hydroxide": -0.4,
    "any_carbonate": -0.34,
    "any_hydrate": -0.72,
    "unwanted_oxygen": -1.25,
    "oxygen_as_needed": 0.84,
    "oxygen_given_off": -1.26,
    "used_together": 0.97,
    "within_a_recipe": -0.27,
    "a_whole_recipe": 0.05,
    "route": 0.27,
}

# The share of reported recipes that are among a draft's sets.
DRAFTED = 0.93
