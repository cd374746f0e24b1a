"""What is made from a model: explanations, thesauri, exports, reports and tunings."""
