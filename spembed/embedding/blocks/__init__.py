"""Each block makes a row for every word from one kind of evidence."""
