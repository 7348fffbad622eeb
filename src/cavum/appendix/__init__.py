"""The appendix: from clicks, a mask or a model to its width, signs, features and risk."""
