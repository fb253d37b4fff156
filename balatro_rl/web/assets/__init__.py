"""The pages' HTML, CSS and JavaScript."""
