"""Making a dataset out of the literature, a laboratory's table or a model's rollouts."""
