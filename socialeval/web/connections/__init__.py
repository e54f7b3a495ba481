"""The pages of model connections."""
