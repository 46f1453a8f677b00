"""The Triton kernels of loops.py. Each has one hot loop, which makes `trips` trips."""

import triton
import triton.language as tl


@triton.jit
def matmul(
    a, b, out, trips, width, M: tl.constexpr, N: tl.constexpr, K: tl.constexpr, B_BY_ROWS: tl.constexpr
):
    rows = tl.program_id(0) // 12 * M + tl.arange(0, M)
    columns = tl.program_id(0) % 12 * N + tl.arange(0, N)
    inner = tl.arange(0, K)
    a += rows[:, None] * width + inner[None, :]
    b += inner[:, None] * width + columns[None, :] if B_BY_ROWS else inner[:, None] + columns[None, :] * width
    product = tl.zeros((M, N), tl.float32)
    for _ in range(trips):
        product = tl.dot(tl.load(a), tl.load(b), product)
        a += K
        b += K * width if B_BY_ROWS else K
    tl.store(out + rows[:, None] * width + columns[None, :], product.to(out.dtype.element_ty))


@triton.jit
def attention(q, kv, out, trips, width, M: tl.constexpr, N: tl.constexpr, D: tl.constexpr):
    rows, head = tl.program_id(0) * M + tl.arange(0, M), tl.arange(0, D)
    queries = tl.load(q + rows[:, None] * D + head[None, :])
    largest, total = tl.full((M,), -1e30, tl.float32), tl.zeros((M,), tl.float32)
    mixed = tl.zeros((M, D), tl.float32)
    for trip in range(trips):
        keys = trip * N + tl.arange(0, N)
        scores = tl.dot(queries, tl.load(kv + keys[None, :] * 2 * D + head[:, None])) * 0.1
        raised = tl.maximum(largest, tl.max(scores, 1))
        weights, decay = tl.exp2(scores - raised[:, None]), tl.exp2(largest - raised)
        total, largest = total * decay + tl.sum(weights, 1), raised
        values = tl.load(kv + D + keys[:, None] * 2 * D + head[None, :])
        mixed = tl.dot(weights.to(values.dtype), values, mixed * decay[:, None])
    tl.store(out + rows[:, None] * D + head[None, :], (mixed / total[:, None]).to(out.dtype.element_ty))


@triton.jit
def softmax(x, unused, out, trips, width, N: tl.constexpr):
    for trip in range(trips):
        at = (trip * tl.num_programs(0) + tl.program_id(0)) * N + tl.arange(0, N)
        row = tl.load(x + at).to(tl.float32)
        weights = tl.exp(row - tl.max(row, 0))
        tl.store(out + at, (weights / tl.sum(weights, 0)).to(out.dtype.element_ty))


@triton.jit
def rmsnorm(x, unused, out, trips, width, N: tl.constexpr):
    gain = tl.load(unused + tl.arange(0, N)).to(tl.float32)
    for trip in range(trips):
        at = (trip * tl.num_programs(0) + tl.program_id(0)) * N + tl.arange(0, N)
        row = tl.load(x + at).to(tl.float32)
        tl.store(out + at, (row * gain * tl.rsqrt(tl.sum(row * row, 0) / N)).to(out.dtype.element_ty))


@triton.jit
def variance(x, unused, out, trips, width, N: tl.constexpr):
    sums, squares = tl.zeros((N,), tl.float32), tl.zeros((N,), tl.float32)
    for trip in range(trips):
        part = tl.load(x + (trip * tl.num_programs(0) + tl.program_id(0)) * N + tl.arange(0, N)).to(
            tl.float32
        )
        sums, squares = sums + part, squares + part * part
    tl.store(out + tl.program_id(0), tl.sum(squares, 0) - tl.sum(sums, 0) * tl.sum(sums, 0))


@triton.jit
def swiglu(gate, up, out, trips, width, N: tl.constexpr):
    for trip in range(trips):
        at = (trip * tl.num_programs(0) + tl.program_id(0)) * N + tl.arange(0, N)
        x = tl.load(gate + at).to(tl.float32)
        tl.store(out + at, (x * tl.sigmoid(x) * tl.load(up + at)).to(out.dtype.element_ty))


@triton.jit
def random_walk(unused, also_unused, out, trips, width, N: tl.constexpr):
    at = tl.program_id(0) * N + tl.arange(0, N)
    position = tl.zeros((N,), tl.float32)
    for trip in range(trips):
        position += tl.rand(width, at * trips + trip)
    tl.store(out + at, position)


@triton.jit
def layernorm(x, unused, out, trips, width, N: tl.constexpr):
    for trip in range(trips):
        at = (trip * tl.num_programs(0) + tl.program_id(0)) * N + tl.arange(0, N)
        row = tl.load(x + at).to(tl.float32)
        row -= tl.sum(row, 0) / N
        tl.store(out + at, (row * tl.rsqrt(tl.sum(row * row, 0) / N + 1e-5)).to(out.dtype.element_ty))


@triton.jit
def log_sum_exp(x, unused, out, trips, width, N: tl.constexpr):
    largest, total = tl.full((N,), -1e30, tl.float32), tl.zeros((N,), tl.float32)
    for trip in range(trips):
        part = tl.load(x + (trip * tl.num_programs(0) + tl.program_id(0)) * N + tl.arange(0, N))
        raised = tl.maximum(largest, part.to(tl.float32))
        total, largest = total * tl.exp(largest - raised) + tl.exp(part - raised), raised
    tl.store(out + tl.program_id(0), tl.sum(total * tl.exp(largest), 0))


@triton.jit
def alibi_attention(q, kv, out, trips, width, M: tl.constexpr, N: tl.constexpr, D: tl.constexpr):
    rows, head = tl.program_id(0) * M + tl.arange(0, M), tl.arange(0, D)
    queries = tl.load(q + rows[:, None] * D + head[None, :])
    positions, slope = rows % 2048, tl.exp2(-1.0 - tl.program_id(0) * M // 2048 % 8)
    largest, total = tl.full((M,), -1e30, tl.float32), tl.zeros((M,), tl.float32)
    mixed = tl.zeros((M, D), tl.float32)
    for trip in range(trips):
        keys = trip * N + tl.arange(0, N)
        scores = tl.dot(queries, tl.load(kv + keys[None, :] * 2 * D + head[:, None])) * 0.1
        scores -= slope * tl.abs(positions[:, None].to(tl.float32) - keys[None, :].to(tl.float32))
        raised = tl.maximum(largest, tl.max(scores, 1))
        weights, decay = tl.exp2(scores - raised[:, None]), tl.exp2(largest - raised)
        total, largest = total * decay + tl.sum(weights, 1), raised
        values = tl.load(kv + D + keys[:, None] * 2 * D + head[None, :])
        mixed = tl.dot(weights.to(values.dtype), values, mixed * decay[:, None])
    tl.store(out + rows[:, None] * D + head[None, :], (mixed / total[:, None]).to(out.dtype.element_ty))


@triton.jit
def softmax_backward(y, gradient, out, trips, width, N: tl.constexpr):
    for trip in range(trips):
        at = (trip * tl.num_programs(0) + tl.program_id(0)) * N + tl.arange(0, N)
        weights, slopes = tl.load(y + at).to(tl.float32), tl.load(gradient + at).to(tl.float32)
        tl.store(out + at, (weights * (slopes - tl.sum(weights * slopes, 0))).to(out.dtype.element_ty))


@triton.jit
def head_norm(x, gains, out, trips, width, HEADS: tl.constexpr, D: tl.constexpr):
    gain = tl.load(gains + tl.arange(0, D)).to(tl.float32)
    for trip in range(trips):
        heads = (trip * tl.num_programs(0) + tl.program_id(0)) * HEADS + tl.arange(0, HEADS)
        at = heads[:, None] * D + tl.arange(0, D)[None, :]
        tile = tl.load(x + at).to(tl.float32)
        scale = tl.rsqrt(tl.sum(tile * tile, 1) / D + 1e-6)
        tl.store(out + at, (tile * scale[:, None] * gain[None, :]).to(out.dtype.element_ty))


@triton.jit
def row_argmax(x, unused, out, trips, width, N: tl.constexpr):
    for trip in range(trips):
        row = trip * tl.num_programs(0) + tl.program_id(0)
        best = tl.argmax(tl.load(x + row * N + tl.arange(0, N)), 0)
        tl.store(out.to(tl.pointer_type(tl.int32)) + row, best)


@triton.jit
def rotary(x, table, out, trips, width, HEADS: tl.constexpr, D: tl.constexpr):
    half = tl.arange(0, D // 2)[None, :]
    for trip in range(trips):
        token = trip * tl.num_programs(0) + tl.program_id(0)
        at = (token * HEADS + tl.arange(0, HEADS)[:, None]) * D + half
        angles = table + token % 4096 * D + half
        cosine, sine = tl.load(angles).to(tl.float32), tl.load(angles + D // 2).to(tl.float32)
        first, second = tl.load(x + at).to(tl.float32), tl.load(x + at + D // 2).to(tl.float32)
        tl.store(out + at, (first * cosine - second * sine).to(out.dtype.element_ty))
        tl.store(out + at + D // 2, (second * cosine + first * sine).to(out.dtype.element_ty))


@triton.jit
def gelu_backward(x, gradient, out, trips, width, N: tl.constexpr):
    for trip in range(trips):
        at = (trip * tl.num_programs(0) + tl.program_id(0)) * N + tl.arange(0, N)
        z = tl.load(x + at).to(tl.float32)
        gate = tl.sigmoid(z * (1.5957691 + 0.0713548 * z * z))
        slope = gate + z * gate * (1 - gate) * (1.5957691 + 0.2140644 * z * z)
        tl.store(out + at, (slope * tl.load(gradient + at)).to(out.dtype.element_ty))


@triton.jit
def attention_backward(q, kv, out, trips, width, M: tl.constexpr, N: tl.constexpr, D: tl.constexpr):
    """The gradient of the queries. A row of q holds a query and the gradient of its output."""
    rows, head = tl.program_id(0) * M + tl.arange(0, M), tl.arange(0, D)
    at = rows[:, None] * 2 * D + head[None, :]
    queries, slopes = tl.load(q + at), tl.load(q + D + at)
    saved = q + tl.num_programs(0) * M * 2 * D + 2 * rows
    log_total, delta = tl.load(saved).to(tl.float32), tl.load(saved + 1).to(tl.float32)
    gradient = tl.zeros((M, D), tl.float32)
    for trip in range(trips):
        pairs = kv + (trip * N + tl.arange(0, N))[None, :] * 2 * D + head[:, None]
        keys, values = tl.load(pairs), tl.load(pairs + D)
        weights = tl.exp2(tl.dot(queries, keys) * 0.1 - log_total[:, None])
        changes = weights * (tl.dot(slopes, values) - delta[:, None])
        gradient = tl.dot(changes.to(keys.dtype), tl.trans(keys), gradient)
    tl.store(out + rows[:, None] * D + head[None, :], (gradient * 0.0693147).to(out.dtype.element_ty))


@triton.jit
def biased_softmax(x, bias, out, trips, width, ROWS: tl.constexpr, N: tl.constexpr):
    columns = tl.arange(0, N)[None, :]
    for trip in range(trips):
        rows = (trip * tl.num_programs(0) + tl.program_id(0)) * ROWS + tl.arange(0, ROWS)[:, None]
        scores = tl.load(x + rows * N + columns).to(tl.float32) * 0.125
        scores += tl.load(bias + rows % N * N + columns)
        weights = tl.exp(scores - tl.max(scores, 1)[:, None])
        tl.store(out + rows * N + columns, (weights / tl.sum(weights, 1)[:, None]).to(out.dtype.element_ty))


@triton.jit
def rmsnorm_backward(x, gradient, out, trips, width, N: tl.constexpr):
    """The gains come before the rows of x, and each program's share of their gradient after those of out."""
    columns = tl.arange(0, N)
    gain, share = tl.load(x + columns).to(tl.float32), tl.zeros((N,), tl.float32)
    for trip in range(trips):
        at = (trip * tl.num_programs(0) + tl.program_id(0)) * N + columns
        row, slopes = tl.load(x + N + at).to(tl.float32), tl.load(gradient + at).to(tl.float32)
        scale = tl.rsqrt(tl.sum(row * row, 0) / N + 1e-6)
        row *= scale
        share += slopes * row
        slopes *= gain
        tl.store(out + at, (scale * (slopes - row * (tl.sum(slopes * row, 0) / N))).to(out.dtype.element_ty))
    last = (trips * tl.num_programs(0) + tl.program_id(0)) * N + columns
    tl.store(out + last, share.to(out.dtype.element_ty))


@triton.jit
def cosine_similarity(x, y, out, trips, width, ROWS: tl.constexpr, D: tl.constexpr):
    for trip in range(trips):
        rows = (trip * tl.num_programs(0) + tl.program_id(0)) * ROWS + tl.arange(0, ROWS)
        at = rows[:, None] * D + tl.arange(0, D)[None, :]
        p, q = tl.load(x + at).to(tl.float32), tl.load(y + at).to(tl.float32)
        cosine = tl.sum(p * q, 1) * tl.rsqrt(tl.sum(p * p, 1) * tl.sum(q * q, 1) + 1e-12)
        tl.store(out + rows, cosine.to(out.dtype.element_ty))


@triton.jit
def running_sum(x, unused, out, trips, width, ROWS: tl.constexpr, N: tl.constexpr):
    for trip in range(trips):
        rows = (trip * tl.num_programs(0) + tl.program_id(0)) * ROWS + tl.arange(0, ROWS)
        at = rows[:, None] * N + tl.arange(0, N)[None, :]
        tl.store(out + at, tl.cumsum(tl.load(x + at).to(tl.float32), 1).to(out.dtype.element_ty))


@triton.jit
def capped_attention(q, kv, out, trips, width, M: tl.constexpr, N: tl.constexpr, D: tl.constexpr):
    """The scores are capped at 50 by a tanh."""
    rows, head = tl.program_id(0) * M + tl.arange(0, M), tl.arange(0, D)
    queries = tl.load(q + rows[:, None] * D + head[None, :])
    largest, total = tl.full((M,), -1e30, tl.float32), tl.zeros((M,), tl.float32)
    mixed = tl.zeros((M, D), tl.float32)
    for trip in range(trips):
        keys = trip * N + tl.arange(0, N)
        scores = tl.dot(queries, tl.load(kv + keys[None, :] * 2 * D + head[:, None]))
        scores = 100 * tl.sigmoid(scores * 0.004) - 50
        raised = tl.maximum(largest, tl.max(scores, 1))
        weights, decay = tl.exp(scores - raised[:, None]), tl.exp(largest - raised)
        total, largest = total * decay + tl.sum(weights, 1), raised
        values = tl.load(kv + D + keys[:, None] * 2 * D + head[None, :])
        mixed = tl.dot(weights.to(values.dtype), values, mixed * decay[:, None])
    tl.store(out + rows[:, None] * D + head[None, :], (mixed / total[:, None]).to(out.dtype.element_ty))


@triton.jit
def decode_attention(q, kv, out, trips, width, M: tl.constexpr, N: tl.constexpr, D: tl.constexpr):
    """M heads of one token share a cache of keys and values, and each program has its own."""
    rows, head = tl.program_id(0) * M + tl.arange(0, M), tl.arange(0, D)
    queries = tl.load(q + rows[:, None] * D + head[None, :])
    largest, total = tl.full((M,), -1e30, tl.float32), tl.zeros((M,), tl.float32)
    mixed = tl.zeros((M, D), tl.float32)
    for trip in range(trips):
        keys = (tl.program_id(0) * trips + trip) * N + tl.arange(0, N)
        scores = tl.dot(queries, tl.load(kv + keys[None, :] * 2 * D + head[:, None])) * 0.1
        raised = tl.maximum(largest, tl.max(scores, 1))
        weights, decay = tl.exp2(scores - raised[:, None]), tl.exp2(largest - raised)
        total, largest = total * decay + tl.sum(weights, 1), raised
        values = tl.load(kv + D + keys[:, None] * 2 * D + head[None, :])
        mixed = tl.dot(weights.to(values.dtype), values, mixed * decay[:, None])
    tl.store(out + rows[:, None] * D + head[None, :], (mixed / total[:, None]).to(out.dtype.element_ty))


@triton.jit
def log_softmax(x, unused, out, trips, width, CLASSES: tl.constexpr, N: tl.constexpr):
    columns = tl.arange(0, N)
    for trip in range(trips):
        at = (trip * tl.num_programs(0) + tl.program_id(0)) * CLASSES + columns
        row = tl.load(x + at, columns < CLASSES, float("-inf")).to(tl.float32)
        row -= tl.max(row, 0)
        tl.store(out + at, (row - tl.log(tl.sum(tl.exp(row), 0))).to(out.dtype.element_ty), columns < CLASSES)


@triton.jit
def group_norm(x, affine, out, trips, width, CHANNELS: tl.constexpr, PIXELS: tl.constexpr):
    """One of an image's 32 groups of channels in a trip, followed by SiLU."""
    for trip in range(trips):
        channels = (trip * tl.num_programs(0) + tl.program_id(0)) * CHANNELS + tl.arange(0, CHANNELS)[:, None]
        at, pairs = channels * PIXELS + tl.arange(0, PIXELS)[None, :], affine + channels % (32 * CHANNELS) * 2
        tile = tl.load(x + at).to(tl.float32)
        tile -= tl.sum(tile) / (CHANNELS * PIXELS)
        tile *= tl.rsqrt(tl.sum(tile * tile) / (CHANNELS * PIXELS) + 1e-5)
        tile = tile * tl.load(pairs) + tl.load(pairs + 1)
        tl.store(out + at, (tile * tl.sigmoid(tile)).to(out.dtype.element_ty))


@triton.jit
def column_maximum(x, unused, out, trips, width, ROWS: tl.constexpr, N: tl.constexpr):
    """The largest magnitude in each of 4096 columns, over a program's share of the rows."""
    columns = tl.program_id(0) % (4096 // N) * N + tl.arange(0, N)
    rows = tl.program_id(0) // (4096 // N) * trips * ROWS + tl.arange(0, ROWS)
    x += rows[:, None] * width + columns[None, :]
    largest = tl.zeros((N,), tl.float32)
    for _ in range(trips):
        largest = tl.maximum(largest, tl.max(tl.abs(tl.load(x).to(tl.float32)), 0))
        x += ROWS * width
    tl.store(out + tl.program_id(0) * N + tl.arange(0, N), largest.to(out.dtype.element_ty))


@triton.jit
def gated_recurrence(x, gates, out, trips, width, N: tl.constexpr):
    """A minimal GRU. A program takes N channels through time."""
    state = tl.zeros((N,), tl.float32)
    for trip in range(trips):
        at = (trip * tl.num_programs(0) + tl.program_id(0)) * N + tl.arange(0, N)
        state += tl.sigmoid(tl.load(gates + at).to(tl.float32)) * (tl.load(x + at) - state)
        tl.store(out + at, state.to(out.dtype.element_ty))


@triton.jit
def window_attention(q, kv, out, trips, width, M: tl.constexpr, N: tl.constexpr, D: tl.constexpr):
    """A query sees a window of keys that slides along with it."""
    rows, head = tl.program_id(0) * M + tl.arange(0, M), tl.arange(0, D)
    queries = tl.load(q + rows[:, None] * D + head[None, :])
    largest, total = tl.full((M,), -1e30, tl.float32), tl.zeros((M,), tl.float32)
    mixed = tl.zeros((M, D), tl.float32)
    for trip in range(trips):
        keys = tl.program_id(0) * M + trip * N + tl.arange(0, N)
        scores = tl.dot(queries, tl.load(kv + keys[None, :] * 2 * D + head[:, None])) * 0.1
        apart = keys[None, :] - rows[:, None]
        scores = tl.where((apart >= 0) & (apart <= trips * N - M), scores, float("-inf"))
        raised = tl.maximum(largest, tl.max(scores, 1))
        weights, decay = tl.exp2(scores - raised[:, None]), tl.exp2(largest - raised)
        total, largest = total * decay + tl.sum(weights, 1), raised
        values = tl.load(kv + D + keys[:, None] * 2 * D + head[None, :])
        mixed = tl.dot(weights.to(values.dtype), values, mixed * decay[:, None])
    tl.store(out + rows[:, None] * D + head[None, :], (mixed / total[:, None]).to(out.dtype.element_ty))


@triton.jit
def latent_attention(q, kv, out, trips, width, M: tl.constexpr, N: tl.constexpr, D: tl.constexpr):
    """Queries and keys have 64 more elements than values, which carry their positions."""
    rows, head, extra = tl.program_id(0) * M + tl.arange(0, M), tl.arange(0, D), tl.arange(0, 64)
    q += rows[:, None] * (D + 64)
    queries, positions = tl.load(q + head[None, :]), tl.load(q + D + extra[None, :])
    largest, total = tl.full((M,), -1e30, tl.float32), tl.zeros((M,), tl.float32)
    mixed = tl.zeros((M, D), tl.float32)
    for trip in range(trips):
        keys = kv + (trip * N + tl.arange(0, N)) * (2 * D + 64)
        scores = tl.dot(queries, tl.load(keys[None, :] + head[:, None]))
        scores = tl.dot(positions, tl.load(keys[None, :] + D + extra[:, None]), scores) * 0.1
        raised = tl.maximum(largest, tl.max(scores, 1))
        weights, decay = tl.exp2(scores - raised[:, None]), tl.exp2(largest - raised)
        total, largest = total * decay + tl.sum(weights, 1), raised
        values = tl.load(keys[:, None] + D + 64 + head[None, :])
        mixed = tl.dot(weights.to(values.dtype), values, mixed * decay[:, None])
    tl.store(out + rows[:, None] * D + head[None, :], (mixed / total[:, None]).to(out.dtype.element_ty))


@triton.jit
def router_softmax(x, unused, out, trips, width, TOKENS: tl.constexpr, EXPERTS: tl.constexpr):
    """A softmax over each token's two best experts."""
    for trip in range(trips):
        tokens = (trip * tl.num_programs(0) + tl.program_id(0)) * TOKENS + tl.arange(0, TOKENS)
        at = tokens[:, None] * EXPERTS + tl.arange(0, EXPERTS)[None, :]
        scores = tl.load(x + at).to(tl.float32)
        best = tl.max(scores, 1)[:, None]
        second = tl.max(tl.where(scores < best, scores, float("-inf")), 1)[:, None]
        weights = tl.where(scores >= second, tl.exp(scores - best), 0.0)
        tl.store(out + at, (weights / tl.sum(weights, 1)[:, None]).to(out.dtype.element_ty))


@triton.jit
def residual_norm(x, residual, out, trips, width, N: tl.constexpr):
    """A row of out holds the sum and then its layer norm. The gains and biases come before the rows of x."""
    columns = tl.arange(0, N)
    gain, bias = tl.load(x + columns), tl.load(x + N + columns)
    for trip in range(trips):
        first = (trip * tl.num_programs(0) + tl.program_id(0)) * N
        row = tl.load(x + 2 * N + first + columns).to(tl.float32) + tl.load(residual + first + columns)
        tl.store(out + 2 * first + columns, row.to(out.dtype.element_ty))
        row -= tl.sum(row, 0) / N
        row *= tl.rsqrt(tl.sum(row * row, 0) / N + 1e-5)
        tl.store(out + 2 * first + N + columns, (row * gain + bias).to(out.dtype.element_ty))


@triton.jit
def kl_divergence(teacher, student, out, trips, width, N: tl.constexpr):
    """Of one row of log-probabilities from another, in a trip."""
    for trip in range(trips):
        row = trip * tl.num_programs(0) + tl.program_id(0)
        at = row * N + tl.arange(0, N)
        p, q = tl.load(teacher + at).to(tl.float32), tl.load(student + at).to(tl.float32)
        tl.store(out + row, tl.sum(tl.exp(p) * (p - q), 0).to(out.dtype.element_ty))


@triton.jit
def dropout_add(x, residual, out, trips, width, N: tl.constexpr):
    for trip in range(trips):
        at = (trip * tl.num_programs(0) + tl.program_id(0)) * N + tl.arange(0, N)
        kept = tl.where(tl.rand(width, at) > 0.1, tl.load(x + at).to(tl.float32) * (1 / 0.9), 0.0)
        tl.store(out + at, (kept + tl.load(residual + at)).to(out.dtype.element_ty))
