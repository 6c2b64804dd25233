"""Registration: reading a head in any topology, wrapping the template onto it and carrying its maps over."""
