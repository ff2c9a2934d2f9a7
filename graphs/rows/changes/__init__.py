"""What changed between two versions: code finds each difference, and a model weighs them."""
