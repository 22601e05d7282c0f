import click

from toolgen.contracts.layout import format_schema_text


@click.command("schema")
def command() -> None:
    """Print the JSON Schema of the contract format, for editors."""
    click.echo(format_schema_text(), nl=False)
