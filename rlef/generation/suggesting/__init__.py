"""How `Baseline` works: like recipes vote, sets are drafted from the votes, and then ranked."""
