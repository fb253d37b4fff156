"""What happens when: every rule that is not one item's own."""
