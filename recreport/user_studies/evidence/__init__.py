"""A user study's answers as observations, with what may be published of them."""
