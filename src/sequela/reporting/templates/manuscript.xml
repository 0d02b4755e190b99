{% macro run(text, bold=False, size=0) -%}
<w:r><w:rPr>{% if bold %}<w:b/>{% endif %}{% if size %}<w:sz w:val="{{ size }}"/>{% endif %}</w:rPr><w:t xml:space="preserve">{{ text }}</w:t></w:r>
{%- endmacro %}

{% macro paragraph(text, style="Normal", size=0) -%}
<w:p><w:pPr><w:pStyle w:val="{{ style }}"/></w:pPr>{{ run(text, size=size) }}</w:p>
{%- endmacro %}

{% macro table_cell(text, aside, block, column, span=1, emphasis="plain", ruled=False) -%}
{% set columns = block.header | length %}
<w:tc><w:tcPr>{% if span > 1 %}<w:gridSpan w:val="{{ span }}"/>{% endif %}
{% if ruled %}<w:tcBorders><w:bottom w:val="single" w:sz="6"/></w:tcBorders>{% endif %}</w:tcPr>
<w:p><w:pPr><w:spacing w:before="30" w:after="30" w:line="240" w:lineRule="auto"/>
{% if emphasis == "nested" and column == 0 %}<w:ind w:left="220"/>{% endif %}
{% if column and block.layout != "words" %}<w:jc w:val="center"/>{% endif %}
</w:pPr>{{ run(text, emphasis == "strong" or (emphasis == "group" and column == 0), 16 if columns > 5 else 18) }}
{% if aside %}{% if columns > 4 %}<w:r><w:br/></w:r>{% endif %}{{ run(" " + aside, size=14 if columns > 5 else 16) }}{% endif %}</w:p></w:tc>
{%- endmacro %}

{% macro table(block, file) %}
{% set columns = block.header | length %}
{{ paragraph(block.caption, "Caption") }}
<w:tbl>
<w:tblPr><w:tblW w:w="5000" w:type="pct"/>
<w:tblBorders><w:top w:val="single" w:sz="8"/><w:bottom w:val="single" w:sz="8"/></w:tblBorders>
<w:tblLayout w:type="fixed"/>
<w:tblCellMar><w:left w:w="60" w:type="dxa"/><w:right w:w="60" w:type="dxa"/></w:tblCellMar></w:tblPr>
<w:tblGrid>{% for twips in column_widths(block) %}<w:gridCol w:w="{{ twips }}"/>{% endfor %}</w:tblGrid>
<w:tr><w:trPr><w:tblHeader/></w:trPr>
{% for title in block.header %}{{ table_cell(title, "", block, loop.index0, emphasis="strong", ruled=True) }}{% endfor %}
</w:tr>
{% for row in block.shown_rows %}
<w:tr><w:trPr><w:cantSplit/></w:trPr>
{% for cell in row.cells %}
{{ table_cell(cell.text, cell.aside, block, loop.index0, columns - loop.index0 if loop.last else 1, row.emphasis) }}
{% endfor %}
</w:tr>
{% endfor %}
</w:tbl>
{{ paragraph([block.cut_note, block.note, "(%s)" % file] | select | join(" "), size=16) }}
{% endmacro %}

{% macro show(block, chapter) %}
{% set kind = block | kind %}
{% if kind == "Heading" %}{{ paragraph(block.text, "Heading3") }}
{% elif kind == "Paragraph" %}{{ paragraph(block.text) }}
{% elif kind == "Items" %}{% for item in block.items %}{{ paragraph(item, "ListBullet") }}{% endfor %}
{% elif kind == "Table" %}{{ table(block, chapter.file(block)) }}
{% elif kind == "Figure" %}
{{ paragraph("Figure: " + block.caption, "Caption") }}
{{ paragraph([block.note, "(%s)" % chapter.file(block)] | select | join(" "), size=16) }}
{% elif kind == "Folded" %}
{% for inner in block.blocks %}{{ show(inner, chapter) }}{% endfor %}
{% else %}
{{ paragraph(block.title, "Heading2") }}
{{ paragraph(block.subtitle) }}
{{ paragraph(block.headline) }}
{% if block.tiles %}{{ paragraph(block.tiles_caption) }}{% endif %}
{% for tile in block.tiles %}{{ paragraph("%s: %s" % (tile.label, tile.value.full_text), "ListBullet") }}{% endfor %}
{% for answer in block.answers %}
{{ paragraph(answer.question, "Heading3") }}
{{ paragraph(answer.sentences | join(" ")) }}
{% endfor %}
{% endif %}
{% endmacro %}

<w:body xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">
{{ paragraph(document.title, "Title") }}
{% for text in [document.subtitle] + document.notes %}
{{ paragraph(text) }}
{% endfor %}
{% for chapter in document.chapters %}
{{ paragraph(chapter.title, "Heading1") }}
{% for section in chapter.sections %}
{% if chapter.sections | length > 1 %}{{ paragraph(section.title, "Heading2") }}{% endif %}
{% for block in section.blocks %}{{ show(block, chapter) }}{% endfor %}
{% endfor %}
{% endfor %}
</w:body>
