def total(prices):
    """The amount to pay, in cents."""
    return sum(prices)
