"""From published or laboratory recipes to a split dataset."""
