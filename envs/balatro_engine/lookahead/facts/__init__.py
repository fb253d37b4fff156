"""Fair copies, previews and dice. They hold no opinion, and every look-ahead shares them."""
