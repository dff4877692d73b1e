"""Users' tables, laboratories' sheets and the text-mined recipes, as rows to score or check."""
