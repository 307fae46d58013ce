"""What the menus, buttons and keys do."""
