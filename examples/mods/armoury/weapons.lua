return {knight = "sword", archer = "bow"}
