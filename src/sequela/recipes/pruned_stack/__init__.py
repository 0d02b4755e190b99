"""Ten classifiers, correlation-based removal and a logistic stack (IJERPH 2021;18:12499)."""
