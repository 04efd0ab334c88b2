"""What runs inside the cage. Blocks can change all of it, so the host trusts none of it."""
