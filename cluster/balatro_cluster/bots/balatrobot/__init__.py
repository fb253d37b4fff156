"""The JSON-RPC API of balatrobot 1.5.2, on our engine. Clients match its names and its errors' wording."""
