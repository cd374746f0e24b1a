"""The fields of documents: their types, conditions on them, and tables that add to them."""
