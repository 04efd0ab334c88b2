"""The cage's standard library gives what this one does, late imports included."""

import pytest

EXPRESSIONS = {
    "re": r"re.findall(r'(?i)\bîle\w*', 'Îles, presqu’île')",
    "json": 'json.dumps(json.loads(\'{"b": [1.5], "a": "é"}\'), indent=1, sort_keys=True)',
    "csv, io": "list(csv.DictReader(io.StringIO('a;b\\n1;2'), dialect=csv.Sniffer().sniff('a;b')))",
    "collections": "collections.Counter('aab').most_common(1), collections.namedtuple('P', 'x')(1)",
    "itertools": "[list(g) for _, g in itertools.groupby('aab')], list(itertools.pairwise('abc'))",
    "functools": "functools.singledispatch(abs)(-1), functools.cache(abs)(-2)",
    "math": "math.comb(50, 25), math.fsum([0.1] * 10)",
    "statistics": "statistics.stdev([1, 2, 4]), statistics.quantiles([1, 2, 4, 8])",
    "decimal": "format(decimal.Decimal('1234.565').quantize(decimal.Decimal('.01')), ',')",
    "fractions": "str(fractions.Fraction('1/3') + 1)",
    "datetime": "datetime.datetime.strptime('3 March 2020 +0100', '%d %B %Y %z').strftime('%a %j')",
    "time": "time.strptime('2020-03', '%Y-%m').tm_yday",
    "calendar": "calendar.monthrange(2024, 2)[1], calendar.month_name[2], calendar.month(2024, 2)",
    "unicodedata": "unicodedata.normalize('NFD', 'é'), unicodedata.name('œ'), '\\N{BULLET}'",
    "difflib": "difflib.get_close_matches('Nemmo', ['Nemo']), list(difflib.ndiff('ab', 'ac'))",
    "hashlib": "[hashlib.new(n, b'a').hexdigest() for n in ('md5', 'sha1', 'sha256', 'blake2b')]",
    "pprint": "pprint.pformat({'a': list(range(40))}, width=200)",
    "textwrap": "textwrap.shorten('one two three four', 14)",
    "codecs": "[codecs.encode('é', c) for c in ('cp1252', 'latin-1', 'utf-16', 'idna')]",
    "encodings": "'語'.encode('shift_jis'), b'\\xef\\xbb\\xbfa'.decode('utf-8-sig')",
    "dataclasses": "dataclasses.asdict(dataclasses.make_dataclass('P', ['x'])(1))",
    "typing": "typing.NamedTuple('P', [('x', int)])(1), typing.get_type_hints(lambda: 1)",
    "string": "string.Template('$a').substitute(a=1), string.capwords('a b')",
    "html": "html.unescape('&eacute;')",
    "ipaddress": "ipaddress.ip_address('192.0.2.1') in ipaddress.ip_network('192.0.2.0/24')",
    "pathlib": "pathlib.Path('/a/b.txt').stem",
    "urllib.parse": "urllib.parse.parse_qs('a=%C3%A9')",
    "email.utils": "email.utils.parsedate_to_datetime('Mon, 6 May 2024 07:08:09 +0000').day",
    "xml.etree.ElementTree": "xml.etree.ElementTree.fromstring('<a><b>c</b></a>').findtext('b')",
    "heapq, bisect, operator": "heapq.nlargest(1, 'ab'), bisect.bisect([1], 2), operator.neg(1)",
    "base64, zlib, copy": "base64.b64encode(b'a'), zlib.crc32(b'a'), copy.deepcopy([[1]])",
}


@pytest.mark.parametrize("modules", EXPRESSIONS)
def test_a_module_works_as_it_does_natively(value_of, modules):
    imports, expression = f"import {modules}", f"repr(({EXPRESSIONS[modules]}))"
    names = {}
    exec(imports, names)
    assert value_of(f"{imports}\n{expression}") == eval(expression, names)
