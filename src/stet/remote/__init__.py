"""A store on a server, behind the library's own interface. It needs nothing beyond the base install."""
