import pytest

from chat.markdown import render_markdown


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("**提示：**明天", "<strong>提示：</strong>明天"),
        ("**注意：**Python", "<strong>注意：</strong>Python"),
        ("这是**“重点”**内容", "这是<strong>“重点”</strong>内容"),
        ("これは**「大事」**です", "これは<strong>「大事」</strong>です"),
        ("**스크립트(script)**는", "<strong>스크립트(script)</strong>는"),
        ("增长**50%**以上", "增长<strong>50%</strong>以上"),
        ("用**`ls`**命令", "用<strong><code>ls</code></strong>命令"),
        ("**一：**甲**二：**乙", "<strong>一：</strong>甲<strong>二：</strong>乙"),
        ("*注意。*次", "<em>注意。</em>次"),
        ("***注意。***次", "<em><strong>注意。</strong></em>次"),
        ("~~旧的。~~新的", "<s>旧的。</s>新的"),
        ("葛\U000e0100**(a)**", "葛\U000e0100<strong>(a)</strong>"),
    ],
)
def test_emphasis_holds_beside_cjk(text, html):
    assert render_markdown(text).strip() == f'<p dir="auto">{html}</p>'


@pytest.mark.parametrize("text", ["**a:**b", "甲 * 乙 * 丙", "变量_名字_后缀", "**提示： **明天"])
def test_other_markers_stay(text):
    assert render_markdown(text).strip() == f'<p dir="auto">{text}</p>'
