"""The routes of the calculator."""

import mimetypes
from pathlib import Path

from fastapi import FastAPI, HTTPException
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.middleware.trustedhost import TrustedHostMiddleware

from sequela.calculator.guards import Guards
from sequela.calculator.patients import table_of
from sequela.calculator.quick_json import QuickJsonRoute
from sequela.calculator.schema import MOST_EXPLAINED, Answer, Description, Request, answer, describe
from sequela.core.errors import InputError
from sequela.core.version import VERSION
from sequela.model.model import Model

_PAGE = Path(__file__).with_name("page")


def create_app(model: Model) -> FastAPI:
    # The interactive API pages are off because they load their scripts from the internet.
    app = FastAPI(title="Sequela calculator", version=VERSION, docs_url=None, redoc_url=None)
    app.router.route_class = QuickJsonRoute
    app.add_middleware(Guards)
    # Checking the host stops a web page from reaching this server under a name of its own.
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])
    # Some Windows registries call a script plain text, which the browser would then refuse to run.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/page", StaticFiles(directory=_PAGE))
    description, needed = describe(model), [column.name for column in model.columns]

    @app.get("/", include_in_schema=False)
    def page() -> FileResponse:
        return FileResponse(_PAGE / "index.html")

    @app.get("/api/model")
    def model_description() -> Description:
        """The predictors that the model needs, and the outcomes that it predicts."""
        return description

    @app.post("/api/predict", response_model=Answer)
    def predict(request: Request) -> Response:
        """One prediction for each patient, in order. A refused patient does not affect the others."""
        if request.explain and len(request.patients) > MOST_EXPLAINED:
            raise HTTPException(422, f"Up to {MOST_EXPLAINED} patients can be explained in one request.")
        try:
            predictions = model.predict_table(table_of(request.patients, needed), explain=request.explain)
        except InputError as error:
            raise HTTPException(422, str(error)) from error
        return Response(answer(predictions), media_type="application/json")

    @app.exception_handler(RequestValidationError)
    def malformed(_: object, error: RequestValidationError) -> JSONResponse:
        # The usual answer repeats the input, which fails on values such as NaN and then logs them.
        found = [{key: problem[key] for key in ("type", "loc", "msg")} for problem in error.errors()[:20]]
        return JSONResponse({"detail": found}, 422)

    return app
