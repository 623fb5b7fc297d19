"""Puts pairs to a language model behind an OpenAI-compatible endpoint, and has one judge them."""
