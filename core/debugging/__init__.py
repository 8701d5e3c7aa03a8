"""Look back at a verifier's choices: doubt them, overrule them, make them again, count them."""
