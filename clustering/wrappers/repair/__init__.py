"""Find a published field again after its pages, their markup or the induction method changed."""
