"""Parts shared by modules and data modules."""
