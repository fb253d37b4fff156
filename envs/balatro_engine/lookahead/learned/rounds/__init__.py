"""How self-play's agents play a round. Values are shares of what beating the blind is worth."""
