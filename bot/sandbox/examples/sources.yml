# A made-up company's sources, which the sandbox shows until you set SOURCES or DOCS_DIR.
handbook: {type: folder, path: ./handbook, audience: everyone}
app: {type: folder, path: ./app}
finance: {type: folder, path: ./finance, audience: CBUDGET}
chat: {type: slack, channels: [CHELP]}
