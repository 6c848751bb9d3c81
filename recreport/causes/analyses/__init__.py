"""The splitting of a difference into parts."""
