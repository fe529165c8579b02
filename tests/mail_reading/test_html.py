import pytest
from hypothesis import given
from hypothesis import strategies as st

from tellwhy.read import html_parsing
from tellwhy.read.html import read_html


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("Pay<b>P</b><span>al</span>", "PayPal"),
        ("<frameset><p>shown</p></frameset>", "shown"),
        ("Pay<!-- salt -->Pal", "PayPal"),
        ("<p>one</p>two<br>three<div>four</div>", "one\ntwo\nthree\nfour"),
        ("<table><tr><td>a</td><td>b</td></tr><tr><td>c</td></table>", "a b\nc"),
        ("a\n   b&nbsp;&amp;&#99;", "a b &c"),
        ("<pre>one\ntwo</pre>", "one\ntwo"),
        ("<title>t</title><style>p{}</style><script>s()</script>shown", "shown"),
        ("new<blockquote type=cite>old<p>older</blockquote>", "new\n> old\n> older"),
        ("<blockquote>only indented</blockquote>", "only indented"),
        ("Pay<div style='display:none'>salt</div>Pal", "PayPal"),
    ],
)
def test_text_is_what_the_reader_sees(markup, text):
    assert read_html(markup).text == text


@pytest.mark.parametrize(
    "markup",
    [
        "<span style='DISPLAY : none !important'>salt</span>",
        "<span style='display:/**/none'><b style='display:block'>salt</b></span>",
        "<span style='visibility:hidden'>salt</span>",
        "<span style='font-size:0'>salt</span>",
        "<span style='font:1px Arial'>salt</span>",
        "<span style='opacity:0'>salt</span>",
        "<span style='color:transparent'>salt</span>",
        "<span style='color:#FEFEFE'>salt</span>",
        "<font color=white>salt</font>",
        "<span hidden>salt</span>",
        "<div style='max-height:0;overflow:hidden'>salt</div>",
        "<div style='position:absolute;left:-9999px'>salt</div>",
        "<table bgcolor=#123456><td style='color:rgb(18,52,86)'>salt</table>",
        "<style>.x, .y {display:none}</style><span class='a y'>salt</span>",
        "<style><!-- #x {font-size:0px} --></style><span id=x>salt</span>",
        "<style>q {display:none}</style><q>salt</q>",
    ],
)
def test_hidden_text_is_set_apart(markup):
    page = read_html(f"shown {markup}")
    assert (page.text, page.hidden_text) == ("shown", "salt")


@pytest.mark.parametrize(
    "markup",
    [
        "<div style='font-size:0'><p style='font-size:14px'>lure</p></div>",
        "<div style='background:#000'><p style='color:white'>lure</p></div>",
        "<div style='background:url(a.png)'><p style='color:white'>lure</p></div>",
        "<div style='background:navy'><p style='color:white'>lure</p></div>",
        "<div style='color:white'><a href='http://a.example/'>lure</a></div>",
        "<div style='height:0'>lure</div>",
        "<p style='display:block !important; display:none'>lure</p>",
        "<p style='font-size:0; font:14px Arial'>lure</p>",
        "<p style='display:none; /*\"*/ display:block'>lure</p>",
        "<p style='font-size:1in'>lure</p>",
        "<p style='font-size:0zz'>lure</p>",
        "<p style='background-color:#000; background:#fff; color:#000'>lure</p>",
        "<p style='background:url(a.png); background-color:#fff; color:#fff'>lure</p>",
        "<p style='font-family:\";display:none;\"'>lure</p>",
        "<p style='background:url(;display:none;)'>lure</p>",
        "<style>@media print {.x {display:none}}</style><p class=x>lure</p>",
        "<style>.other p {display:none}</style><p>lure</p>",
        "<style>.dark p {background:#000}</style><div class=dark><p style='color:#fff'>lure",
        "<style>.x {display:block !important}</style><p class=x style='display:none'>lure</p>",
        "<style>* {font-size:12px !important}</style><p style='font-size:0'>lure</p>",
    ],
)
def test_text_that_may_be_seen_is_not_set_apart(markup):
    page = read_html(markup)
    assert (page.text, page.hidden_text) == ("lure", "")


def test_links_come_from_everything_that_leads_somewhere():
    page = read_html(
        """<meta http-equiv=Refresh content="0; URL='http://refresh.example/'">
        <base href="http://base.example/dir/">
        <a href=" login?a=1&amp;b=2 ">Sign <b>in</b><span hidden>salt</span></a>
        <map><area href="http://area.example/"></map>
        <form action="http://form.example/"><input type=PASSWORD></form>
        <!--[if mso]><v:roundrect href="http://outlook.example/"><![endif]-->
        <img src="cid:logo"><script>x()</script>"""
    )
    assert [(link.target, link.text) for link in page.links] == [
        ("http://refresh.example/", ""),
        ("http://base.example/dir/", ""),
        ("http://base.example/dir/login?a=1&b=2", "Sign in"),
        ("http://area.example/", ""),
        ("http://form.example/", ""),
        ("http://outlook.example/", ""),
    ]
    assert (page.images, page.password_fields) == (["cid:logo"], 1)


def test_a_link_in_a_comment_outside_the_root_is_found():
    page = read_html('<html>text</html><!--[if mso]><a href="http://late.example/"><![endif]-->')
    assert [link.target for link in page.links] == ["http://late.example/"]


@pytest.mark.parametrize("padding", [0, 5000], ids=["small page", "large page"])
def test_a_frameset_hides_nothing(padding):
    page = read_html(f"<frameset><frame src='http://a.example/'></frameset>{'<br>' * padding}lure")
    assert (page.text, [link.target for link in page.links]) == ("lure", ["http://a.example/"])


@pytest.mark.parametrize(
    "padding",
    [
        "<span>" * 25_000,
        "<p>" + "".join(f"<b a={n}>" for n in range(3000)) + "<p>." * 3000,
        "<p " + " ".join(f"a{n}=1" for n in range(20_000)) + ">",
        "<p " + " ".join(f"a{n}='>' b{n} = \">\"" for n in range(10_000)) + ">",
    ],
    ids=["nesting", "unclosed formatting", "attributes", "attributes that hold the tag's end"],
)
def test_markup_made_to_stall_the_parser_hides_nothing(padding):
    page = read_html(f"{padding}<a href='http://lure.example/'>lure</a>")
    assert page.text.endswith("lure")
    assert [link.target for link in page.links] == ["http://lure.example/"]
    assert not page.truncated


@pytest.mark.parametrize("value", ["", "=1", "='>'", ' = ">"', '="\'>"', '=a="'])
def test_a_tag_with_thousands_of_attributes_never_reaches_the_parser(value):
    tag = "<p " + " ".join(f"a{n}{value}" for n in range(3000)) + ">"
    assert "<p a0" in read_html("<b>before</b>" * 500 + tag).text


def test_a_page_past_the_limit_says_so(monkeypatch):
    monkeypatch.setattr(html_parsing, "MAX_TAGS", html_parsing.TAGS_PER_SLICE)
    page = read_html("start" + "<br>" * 11_000 + "end")
    assert (page.text, page.truncated) == ("start", True)


TAGS = [
    "<p>",
    "</p>",
    "<b>",
    "</b>",
    "<div>",
    "<td>",
    "<table>",
    "<a href=x>",
    "</a>",
    "<i hidden>",
]


@given(st.lists(st.sampled_from([*TAGS, "w "]), max_size=40))
def test_every_word_is_either_shown_or_hidden(pieces):
    page = read_html("".join(pieces))
    assert page.text.count("w") + page.hidden_text.count("w") == pieces.count("w ")
