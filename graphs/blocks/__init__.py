"""Links as sparse blocks, and the builder that makes them."""
