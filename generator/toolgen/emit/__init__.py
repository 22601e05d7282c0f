"""From analysed contracts to text. Nothing here touches the disk."""
