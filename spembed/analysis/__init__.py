"""What a model's text says about its words."""
