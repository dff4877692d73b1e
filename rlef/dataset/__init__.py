"""Reading and writing a prepared dataset."""
