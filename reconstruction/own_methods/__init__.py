"""Users' own methods: finding them, fitting them to `Method`, and saying where they failed."""
