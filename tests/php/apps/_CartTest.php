<?php

interface Prices
{
    public function of(string $item): int;
}

final class Cart
{
    public array $items = [];

    public function __construct(private Prices $prices) {}

    public function add(string $item, int $quantity): void
    {
        $this->items[$item] = $quantity > 0 ? $quantity : throw new InvalidArgumentException("bad quantity $quantity");
    }

    public function total(): int
    {
        return array_sum(array_map(fn($item, $quantity) => $quantity * $this->prices->of($item), array_keys($this->items), $this->items));
    }
}

final class CartTest extends PHPUnit\Framework\TestCase
{
    public function quantities(): array
    {
        return ['one' => [1, 5], 'many' => [4, 20]];
    }

    /** @dataProvider quantities */
    public function testTotal(int $quantity, int $expected): void
    {
        $prices = $this->createMock(Prices::class);
        $prices->expects($this->once())->method('of')->with('tea')->willReturn(5);
        $cart = new Cart($prices);
        $cart->add('tea', $quantity);
        $this->assertSame($expected, $cart->total());
    }

    public function testRejectsNothing(): void
    {
        $this->expectExceptionMessage('bad quantity 0');
        new Cart($this->createStub(Prices::class))->add('tea', 0);
    }

    public function testFails(): void
    {
        $cart = new Cart($this->createStub(Prices::class));
        $cart->add('tea', 2);
        $this->assertEquals(['tea' => 3, 'milk' => 1], $cart->items);
    }
}
