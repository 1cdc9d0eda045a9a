from tests.pipeline.views.sql.conftest import database as database
from tests.pipeline.views.sql.conftest import traffic as traffic
