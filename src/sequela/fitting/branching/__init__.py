"""What the trees that try every cut share: tables of values, nodes that hold rows, and cutting back."""
