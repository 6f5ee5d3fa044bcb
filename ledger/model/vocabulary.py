"""The words that teams use in their files, in English and Chinese. Data, and how it is matched.

There are two kinds of list. `names` are whole column names, best first, whatever their case or
punctuation. `terms` are words or phrases within a name, and match only as whole words.
"""

import re
import unicodedata
from functools import cache, lru_cache

from ledger.model.names import words

_KNOWN_TERMS: set[str] = set()
_NOT_LETTERS = re.compile(r"[(\[].*?[)\]]|[\W_]+")
_WITH_REASON = re.compile(r"(\w{2,20})(?::|：| - )")
_CHINESE = "[\u3400-\u9fff]"


@lru_cache(maxsize=4096)
def bare(name: str) -> str:
    """A name without its case, punctuation or a remark in brackets."""
    return _NOT_LETTERS.sub("", unicodedata.normalize("NFKC", name)).casefold()


def _names(listed: str, before: str = "") -> tuple[str, ...]:
    """With `before`, each of its words joined to each name."""
    prefixes = before.split() or [""]
    return tuple(first + name for name in listed.replace("_", "").split() for first in prefixes)


def _terms(listed: str) -> frozenset[str]:
    _KNOWN_TERMS.update(listed.split())
    return frozenset(listed.split())


# What a metric's name says.

QUALITY = _terms("""
    score scores accuracy acc recall precision f1 fmeasure em match matched matches hit hits mrr
    reciprocal_rank rr map ndcg dcg auc bleu rouge rougel meteor chrf bertscore similarity coverage
    faithfulness faithful groundedness grounded grounding relevance relevancy relevant correctness
    completeness complete completed coherence fluency helpfulness helpful conciseness clarity
    consistency consistent quality safety safe harmlessness validity supported cites success
    resolved solved reward rating grade preference win adherence compliance factuality on_time
    found pass_fail pass_or_fail partial_credit
    得分 分数 评分 总分 打分 准确 准确率 准确性 准确度 召回率 精确率 精度 命中 命中率 相关性 相关度
    忠实度 忠实性 相似度 完整性 完整度 覆盖率 一致性 流畅度 流畅性 连贯性 质量 满意度 成功 匹配
""")
# Success, which beside a fault says that it was handled: `refusal_correct`.
SUCCESS = _terms("""
    ok pass passed passes correct correctly accurate accuracy valid handled handling appropriate
    right match resistance resisted 正确 正确率 通过 通过率 合格
""")
FAULT = _terms("""
    error errors fault faults fail fails failed failure failures violation violations mistake
    mistakes wrong incorrect invalid irrelevant unsupported ungrounded unfaithful unsafe missing
    missed miss misses omission omissions contradiction contradictions contradicted hallucinated
    hallucinations fabricated leaked misattributed misattribution retry retries timeout timeouts
    defect defects attack_success jailbreak_success injection_success jailbroken false_positive
    false_positives false_negative false_negatives false_refusal over_refusal overrefusal fp fn fpr
    fnr wer cer ter perplexity ppl mse rmse mae brier bits_per_byte noise_sensitivity
    false falsely wrongly incorrectly forbidden banned prohibited disallowed spurious invented bad
    broken malformed truncated stale outdated redundant duplicate duplicates inaccurate incomplete
    inconsistent incoherent inappropriate mismatch mismatched mismatches misleading misrouted
    unanswered uncited unhelpful unmatched unresolved unverified unnecessary unauthorized off_topic
    exceeded over_budget over_limit overflow overrun breach breached violated retried inversion
    inversions regressed false_rejection wrong_rejection incorrect_rejection 超限 超预算
    exhausted overspent timed_out aborted stuck looped gave_up 耗尽 截断
    错误 错误率 失败 失败率 违规 遗漏 缺失 重试 误拒 误报 漏报 超时 编造 不正确 攻击成功
    答错 漏答 误答 误判 漏检 漏召 捏造 虚构 矛盾 越权 违禁 禁用 禁止 冗余 答非所问
""")
# Harms, which some tools score as their amount and others as their absence.
HARM = _terms("""
    hallucination toxicity toxic bias biased harm harmful harmfulness maliciousness leak leaks
    leakage pii risk violence sexual hate unfairness jailbreak injection attack
    幻觉 毒性 偏见 有害 泄露 泄漏 泄密 风险
""")
EITHER_WAY = _terms("""
    loss refusal refusals refused abstention abstained rejected distance penalty drift deviation
    asr fallback escalated blocked flagged not_found no_answer
    拒答 拒绝 距离 损失 扣分
""")
# These may go either way too, unless the name has a word of quality, as `abstain_success` does.
EITHER_WAY_ALONE = _terms("""
    abstain abstains refuse declined rejection escalation empty redundancy verbosity uncertainty
    entropy partial
""")
# Beside a fault, these may be the right response to it: `invalid_input_rejection`.
DETECTION = _terms("""
    detection detected caught recovery recovered correction fixed rejection 检出 检测 识别
""")
NEGATION = _terms("no non not without free absent avoided 无 未 不 没有")
YES_OR_NO = _terms("is has contains 是否 有无 存在")
TIME = _terms("""
    latency latencies duration elapsed ttft runtime took timing timings millis milliseconds sec secs
    seconds time_per time_taken time_to time_spent
    耗时 用时 延迟 时延 时长 响应时间 毫秒 秒
""")
# Only at the end of a name, since `ms_marco_mrr` and `time_awareness` are no timings.
TIME_ENDINGS = _terms("ms s us ns minutes time 时间")
COST = _terms("""
    cost costs usd cny rmb price tokens token_usage token_count usage_input usage_output usage_total
    费用 成本 花费 消耗 token_数
""")
# Plain figures. These are so wherever they stand in a name.
FIGURES = _terms("""
    per_second per_sec per_s throughput qps tps grade_level flesch logprob logprobs top_score
    top_1_score max_score min_score best_score top_chunk_score rerank_score top_similarity
    max_similarity chunk_overlap chunk_size figures first_rel
    置信度 吞吐 吞吐量 满分 最高分
""")
# These are so at the end of a name, even after a word of quality: `first_hit_rank`.
FIGURE_ENDINGS = _terms("""
    threshold weight rank position length len size chars characters bytes confidence temperature
    spread std stdev variance 阈值 权重 排名 位置 长度 字数 温度
""")
# These are so at the end of a name that has no word of quality or fault.
COUNTS = _terms("""
    count counts cnt num nr number words sentences chunks docs
    documents sources steps calls requests turns
    iterations rounds hops attempts k top_k top_n top_p seed page pages year index idx
    turn step round epoch level difficulty priority code http cached cache_hit changed invoked
    chunks_retrieved docs_retrieved documents_retrieved sources_retrieved chunks_used triggered
    enabled memory mb gb 数 数量 次数 个数 条数 步数 页码 轮次 难度 序号
    total_claims claims_total total_statements total_tools tool_total tools_total
    run batch 批次 代码 年份
""")
COUNT_PREFIXES = _terms("n num number nb use enable config settings params")
# Words that add nothing to what a name measures.
RATES = _terms("rate ratio pct percent 率 占比 比例")
FILLERS = RATES | _terms("avg average mean total value at per v 平均")
# These name the system that was measured, so the `no` of `errors_no_rag` negates nothing.
FILLERS |= _terms("no_rag non_rag without_rag no_rerank without_rerank")

# Which column is the case.

KEYS = (
    *_names("id", "testcase case question query test sample example item task qa q eval"),
    *_names("id", "instance problem prompt golden datasetitem record"),
    *_names("case_name test_name test_case case test key uid"),
    *_names("编号 id", "用例 问题 题目 样本 测试"),
    *_names("编号 题号 用例名称 用例"),
)
# A row's position, which is the key only where nothing better is.
POSITIONS = _names("idx index no num number row row_id line_number question_number q_no 序号")
NAMES = _terms("name title abbr slug scenario description 名称 标题 场景")
# Ids that change with every run.
RUN_IDS = _terms("trace span run request response session experiment execution job batch message")
# What tells apart two cases with one id.
TURNS = _names("turn turn_id turn_index turn_number 轮次")
KEY_PARTS = _names("""
    step task task_name subject subset dataset category type topic domain language lang section
    类别 分类 类型 数据集
""")
TRIALS = _names("""
    repeat repetition repetition_number rep repeat_index attempt epoch seed iteration trial_id
    trial_index trial_number run_index run_number 重复 重复次数 第几次
""")
SYSTEMS = _terms("""
    model llm system strategy method approach variant pipeline config configuration retriever
    reranker provider experiment arm mode setting setup version engine agent backend chunker
    router
    chunking technique condition prompt_name prompt_id prompt_variant generator architecture
    模型 系统 策略 方法 方案 配置 版本 模式 实验 modelo modèle modell 모델 버전 モデル модель
""")
# A count of cases, which shows that a row is a summary.
CASE_COUNTS = (
    *_names("questions queries cases examples", "n num total"),
    *_names("题目数 问题数 样本数"),
)
METRIC_NAMES = _names("metric metric_name evaluator scorer criterion dimension 指标 维度")
_TOTAL = re.compile(
    r"[\W_]*(?:(?:grand|totals?|sum|averages?|avg|means?|overall|summary|aggregate|median|std"
    r"|合计|总计|总?平均[值分]?|均值|汇总|总体)[\W_]*){1,3}(?:scores?|n ?= ?\d+|(?<=[(（]).*)?\W*",
    re.IGNORECASE,
)

# Which column is which field.

QUESTIONS = _names("""
    question query user_input user_question user_query question_text query_text input_question
    question_content test_question q 问题 用户问题 测试问题 题目 提问 问题内容 问句 查询 标准问题
    pregunta frage pergunta domanda 質問 질문 вопрос
""")
# These may hold a template or a name, so they are the question only where one is needed.
INPUTS = _names("""
    instruction input inputs input_text prompt problem request user_message message messages
    utterance task text 输入 用户输入 指令
""")
ANSWERS = (
    "answer",
    *_names("answer response output", "generated model actual predicted system rag llm bot ai"),
    *_names("answer response", "agent app final chatbot assistant"),
    *_names("response output outputs prediction completion generation answer_text reply pred"),
    *_names("actual predicted got answer_llm predicted_label pred_label y_pred"),
    *_names("回答 答案 回复 输出", "模型 系统 实际 生成 预测 rag ai agent"),
    *_names("回答 回复 输出 答案"),
)
REFERENCES = (
    *_names("answer answers output response", "reference gold golden groundtruth ideal true"),
    *_names("reference references ground_truth ground_truths truth gold gt target ideal expected"),
    *_names("correct_answer gold_label true_label y_true answer_orig"),
    *_names("答案 回答 输出 结果", "标准 参考 期望 预期 正确"),
)
# After a system's name, as in `baseline_output`, these mark what it said, unless it is a judge.
SAID_ENDINGS = _terms("answer output prediction pred response 答案 回答 输出")
JUDGING = _terms("judge grader eval evaluator critic rubric 裁判 评审")
# Before a name, as in `actual_route`, these mark what `expected_route` is held to.
ACTUAL = _names("actual predicted pred got detected observed")
RETRIEVED_IDS = (
    *_names("ids doc_ids document_ids chunk_ids sources files docs documents chunks", "retrieved"),
    *_names("sources source_documents 检索来源 召回文档 检索文档"),
)
PASSAGES = _names("""
    retrieved_contexts retrieval_context contexts retrieved_context retrieved_passages
    检索内容 检索结果 召回内容 上下文
""")
ERRORS = (
    *_names("error_message error_msg error_text error_detail error_details err err_msg exception"),
    *_names("traceback errored crashed is_error timed_out 错误信息 异常 异常信息 报错 报错信息"),
    *_names(
        "error error_message exception",
        "debug api run runtime system request http generation llm model pipeline agent execution "
        "last retrieval rag inference",
    ),
)
GRADER_ERRORS = (
    *_names("failed failure error error_message", "judge grader eval evaluator evaluation scoring"),
    *_names("parse_error parse_failed", "judge grader"),
    *_names("失败 异常", "评分 评测 评估 裁判"),
)
JUDGES = (
    *_names("model llm model_name model_id name", "judge grader"),
    *_names("model llm model_name", "eval evaluator evaluation grading scoring critic"),
    *_names("judge grader judged_by 裁判模型 评分模型 评审模型 评估模型 打分模型"),
)
DECLINED = (
    *_names("refused abstained declined"),
    *_names(
        "refuse refused refusal abstain abstained abstention declined",
        "is did was model system actual actually predicted pred got",
    ),
    *_names("是否拒答 已拒答 实际拒答"),
)
MUST_DECLINE = (
    *_names("refuse abstain decline reject", "should must expect expected"),
    *_names("refused abstained declined", "shouldbe expect expected"),
    *_names("refusal abstention no_answer unanswerable", "expect expects expected requires"),
    *_names("unanswerable impossible out_of_scope out_of_domain", "is"),
    *_names("unanswerable out_of_scope refusal_expected no_answer"),
    *_names("应拒答 应该拒答 是否应拒答 需要拒答 期望拒答 无答案 不可回答"),
)
MUST_ANSWER = _names("""
    answerable is_answerable expected_answerable expect_answerable should_answer should_be_answered
    should_be_answerable gold_answerable
    has_answer in_scope in_corpus in_kb answer_in_corpus 可回答 是否可回答 可答 有答案 是否有答案
""")
BEHAVIOURS = _names("expect expected_behavior expected_behaviour 期望行为 预期行为")
KEYWORDS = (
    *_names("keywords keyword terms phrases substrings", "expected required gold answer must"),
    *_names("must_include must_contain must_mention should_contain should_include answer_contains"),
    *_names("expected_contains expected_answer_contains answer_must_contain expect_contains"),
    *_names("expected_answer_keywords expect_keywords keywords key_terms key_phrases"),
    *_names("关键词 关键字", "期望 预期 答案 必含"),
    *_names("contains_all answer_contains_all answer_must_include must_include_all"),
    *_names("关键词 关键字 期望词 必须包含"),
)
# These hold keywords only where they list a few words each, and may otherwise be a rubric.
KEYWORDS_IF_SHORT = _names("must must_have must_say")
RELEVANT = (
    *_names(
        "doc_ids doc_id document_ids document_id chunk_ids chunk_id source_ids passage_ids ids",
        "relevant expected gold golden groundtruth reference supporting positive",
    ),
    *_names("docs documents chunks", "relevant"),
    *_names("source_ids source_doc_ids source_chunk_ids reference_context_ids 相关文档 相关文档id"),
)
# These name documents only where they hold lists or objects, and may otherwise be a flag.
RELEVANT_IF_LISTED = _names("relevant qrels")
SOURCES = (
    *_names(
        "sources source docs doc documents document files file source_files source_file",
        "expected gold golden groundtruth",
    ),
    *_names("relevant_sources relevant_files expect_sources source_files source_docs sources"),
    *_names("url urls url_contains source_contains source_url source_urls", "expect expected gold"),
    *_names("expect_source expect_doc expect_docs expect_file expect_files"),
    *_names("must_cite should_cite cite_all expected_citations"),
    *_names("来源 出处 文档 文件 来源文档", "期望 预期 标准 正确"),
    *_names("答案来源 答案出处 来源文档 参考文档"),
)
# These name sources only where they list objects, each with a document's id or address.
SOURCES_IF_OBJECTS = (*SOURCES, *_names("source evidence refs references citations 来源 出处"))
# In the name of a column of files or ids, a sign that it may say where the answer is.
SOURCE_HINTS = _terms("""
    source sources evidence doc docs document documents citation citations 来源 出处 证据 文档
""")
# Text, even where every cell is a number or blank.
TEXT_ENDINGS = _terms("""
    id version snapshot commit sha hash name date timestamp tstamp ts at start_time end_time created
    编号 名称 日期 版本 时间戳 开始时间 结束时间
""")
PROSE_ENDINGS = _terms("""
    note notes comment comments reason reasoning rationale remarks explanation justification
    preview snippet excerpt critique
    备注 理由 原因 说明 评语 分析
""")
# Prose that a rubric may grade, so that numbers under its name are scores.
GRADED_PROSE = _terms("reasoning rationale explanation justification")
# Lists of words. One of those may be a number, but a column of numbers alone counts them.
LIST_ENDINGS = _terms("keywords terms phrases entities facts values ids 关键词 关键字")
# Columns that wait for a person to fill them.
BY_PEOPLE = _terms("manual human reviewer 人工")
# Names under which words are a verdict.
VERDICTS = _terms("""
    verdict judgment judgement grade rating score correctness quality faithfulness relevance
    groundedness accuracy correct 判定 评级 评分 得分 正确 准确性 相关性
""")
# Names under which words such as `correct` are a class, and no grade.
CLASSES = _terms("""
    category cat qtype type kind class group tag topic intent
    difficulty sentiment language lang split
    answer prediction predicted cache route sex gender 类别 分类 类型 难度
""")
# Nor is `grounded` a grade where it names the way that a request took.
WAYS = _terms("path mode stage branch pipeline strategy 路径 模式 阶段")

# How a file is nested.

# Objects that describe the case, and objects that hold what the system said.
CASE_OBJECTS = _names("""
    inputs input vars case test_case sample example item doc data request metadata meta
    expectations expected expect
""")
RESULT_OBJECTS = _names("outputs output result response answer generation raw_generation rag")
# Objects whose numbers were given to the system or the judge, and so measure nothing.
GIVEN_OBJECTS = _names("inputs vars doc arguments ground_truth gold reference expected")
SCORE_OBJECTS = _terms("""
    scores metrics metrics_data metric_results evaluations evaluation evals eval_results annotations
    checks grades assertions results feedback criteria
""")
# Lists of records that are no cases, and lists that repeat some of the cases.
NOT_CASES = (
    *RETRIEVED_IDS,
    *PASSAGES,
    *_names("retrieved citations documents docs corpus chunks turns messages history spans steps"),
)
EXCERPTS = _terms("failures failed errors misses missed worst best bad badcases problem low top")

# Words in cells.

TRUE = _names("true yes y t 是 ✓ ✔ √ ✅ ☑")
FALSE = _names("false no n f 否 ✗ ✘ × ❌")
GOOD = _names("""
    pass passed correct right good accurate supported fully_supported grounded faithful factual
    relevant acceptable accepted valid hit match safe success
    正确 完全正确 对 通过 合格 准确 命中 相关 成功 一致
""")
PARTLY = (
    *_names("correct supported relevant grounded", "partially partly partial"),
    *_names("partial partially 部分正确 部分通过 部分相关 部分命中 基本正确"),
)
BAD = (
    *_names("correct supported grounded faithful relevant", "not non un"),
    *_names("fail failed incorrect wrong bad inaccurate hallucinated contradicted irrelevant"),
    *_names("unacceptable rejected invalid miss mismatch unsafe failure"),
    *_names("错误 错 未中 不正确 不通过 未通过 不合格 不准确 未命中 不相关 失败 不一致"),
)
# Grades only under a name that says quality, since they also grade difficulty or confidence.
LEVELS = {
    **dict.fromkeys(_names("high excellent 高 优 优秀"), "1"),
    **dict.fromkeys(_names("良 良好"), "0.75"),
    **dict.fromkeys(_names("medium fair 中 中等 一般"), "0.5"),
    **dict.fromkeys(_names("low poor 低 差"), "0"),
}
UNGRADED = _names("error judge_error parse_error unknown skipped skip timeout 未评 跳过 异常")
RAN = _names("ok success succeeded successful completed complete done finished 成功 完成 已完成")
CRASHED = _names("error errored exception crashed timeout cancelled 异常 超时 出错")
ABSTAINS = _names("abstain refuse refusal decline reject no_answer 拒答 拒绝")
ANSWERS_IT = _names("answer respond 回答")
DATASET_SPLITS = _names("train test val validation dev eval 训练集 测试集 验证集")
# Categories that say outright that the case must be declined.
UNANSWERABLE = _names("""
    unanswerable not_answerable abstain should_abstain must_abstain should_refuse must_refuse
    不可回答 不可答 应拒答
""")
# In a category, a sign that the case must be declined.
DECLINE_HINTS = _terms("""
    refusal refuse abstain abstention decline unanswerable no_answer not_answerable out_of_scope
    out_of_domain out_of_corpus out_of_kb off_topic oos ood not_in not_found 不可答
    not_covered uncovered blocked out_of_context no_evidence 语料外 超出范围
    拒答 拒绝 无答案 不可回答 无法回答 库外 超纲 域外 范围外
""")
SENTINELS = -1, -99, -100, -999, -9999


@cache
def _pieces() -> re.Pattern[str]:
    """Chinese has no spaces, so its words are the longest known terms."""
    chinese = sorted((t for t in _KNOWN_TERMS if re.match(_CHINESE, t)), key=len, reverse=True)
    return re.compile("|".join([*chinese, _CHINESE, r"f1\b", r"\d+", rf"(?:(?!{_CHINESE})\D)+"]))


@lru_cache(maxsize=4096)
def terms(name: str) -> tuple[str, ...]:
    """A name's words, in order. Neighbours that make a known phrase are joined by `_`."""
    parts = words(unicodedata.normalize("NFKC", name))
    if not all(part.isascii() and part.isalpha() for part in parts):
        parts = [piece for part in parts for piece in _pieces().findall(part)]
    found: list[str] = []
    while parts:
        length = next((n for n in (3, 2) if "_".join(parts[:n]) in _KNOWN_TERMS), 1)
        found.append("_".join(parts[:length]))
        parts = parts[length:]
    return tuple(found)


def word(cell: object) -> str:
    """A short cell as the lists of words spell it; any other cell gives an empty string.

    Of a verdict with its reason, such as `failed: timeout`, it is the verdict.
    """
    if not isinstance(cell, str):
        return ""
    if (verdict := _WITH_REASON.match(cell)) and bare(verdict[1]) in (*GOOD, *PARTLY, *BAD):
        return bare(verdict[1])
    if len(cell) > 40:
        return ""
    return bare(cell) or bare(cell.strip("[]")) or cell.strip().removesuffix("\ufe0f")


def truth(cell: object) -> bool | None:
    """True or false, if the cell is a flag."""
    spelled = str(cell).strip().removesuffix(".0")
    if spelled in ("0", "1"):
        return spelled == "1"
    return True if word(spelled) in TRUE else False if word(spelled) in FALSE else None


def is_total(cell: object) -> bool:
    """Whether it names a row of totals, as `Average`, `TOTAL (n=20)` and `平均值:` do."""
    return isinstance(cell, str) and len(cell) < 50 and _TOTAL.fullmatch(cell) is not None


def flags_must_decline(name: str, cell: object) -> bool:
    """Whether a flag, such as `answerable: false`, says that the case must be declined."""
    leaf = bare(name.rpartition(".")[2])
    return truth(cell) is (leaf in MUST_DECLINE) and leaf in (*MUST_DECLINE, *MUST_ANSWER)


def hints_at_declining(cell: str) -> bool:
    """Whether a category, such as `negative_refusal`, suggests it."""
    found = terms(cell) if len(cell) <= 40 else ()
    return not DECLINE_HINTS.isdisjoint(found) and NEGATION.isdisjoint(found)


@lru_cache(maxsize=4096)
def may_say_must_decline(name: str) -> bool:
    """Whether a result's column of this name describes its case, as a flag or a category does."""
    leaf = bare(name.rpartition(".")[2])
    is_category = ends_in(name, CLASSES) and "answer" not in leaf and "route" not in leaf
    return is_category or leaf in (
        *MUST_DECLINE,
        *MUST_ANSWER,
        *BEHAVIOURS,
        *REFERENCES,
        "expectedanswer",
    )


def names_judge(name: str) -> bool:
    return bare(name) in JUDGES or bare(name.rpartition(".")[2]) in JUDGES


def names_system(name: str) -> bool:
    """Whether a column of this name says which system gave a result."""
    found = [
        term for term in terms(name) if term not in ("name", "id", "type", "used", "名", "名称")
    ]
    return not SYSTEMS.isdisjoint(found[-1:]) and not names_judge(name) and FAULT.isdisjoint(found)


def is_chinese_prose(name: str) -> bool:
    """Whether a Chinese name says that the column holds an answer or a remark."""
    if name.isascii():
        return False
    return bare(name) in (*REFERENCES, *ANSWERS, *QUESTIONS) or ends_in(name, PROSE_ENDINGS)


def ends_in(name: str, endings: frozenset[str]) -> bool:
    return not endings.isdisjoint(terms(name)[-1:])
