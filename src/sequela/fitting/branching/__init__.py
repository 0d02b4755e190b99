"""What CART, C5.0 and logistic model trees share: exact cuts, nodes that hold rows, and cutting back."""
