"""Games to and from bytes and views. Not compiled, since it uses reflection and pydantic."""
