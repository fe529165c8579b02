import pytest

from tellwhy import TellwhyError
from tellwhy.read.tables import read_table
from tellwhy.site.feeds.formats import read_indicators

RECORDS = '{"url": "http://a.example/", "size": 1}\n{"url": "http://b.example/", "size": 2}\n'


@pytest.mark.parametrize("above", ["// exported today\n", "# Links\n\n"])
def test_json_under_a_comment_is_not_taken_for_another_format(tmp_path, above):
    path = tmp_path / "records"
    path.write_text(above + RECORDS)
    with pytest.raises(TellwhyError, match="line 1 is not a JSON record"):
        read_table(path)
    with pytest.raises(ValueError, match="JSON is malformed"):
        read_indicators(above + RECORDS)
