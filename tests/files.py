"""Files for handlers to attach."""

import base64

PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256))
PDF = b"%PDF-1.4\n" + bytes(range(255, -1, -1))
WAV = b"RIFF\x00\x00\x00\x00WAVE" + bytes(range(128, 256))
CSV = "name,cents\nZoë,1250\n"

IMAGE = PNG, "image/png", "chart.png"
DOCUMENT = PDF, "application/pdf", "Q3 report.pdf"
TABLE = CSV, "text/csv", "rows.csv"
SOUND = WAV, "audio/wav", "call.wav"


def encoded(data):
    return base64.b64encode(data).decode()


def attaching(*files, result="done"):
    def handler(args, ctx):
        for file in files:
            ctx.attach(*file)
        return result

    return handler
