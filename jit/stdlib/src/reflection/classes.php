<?php

// Here are the methods that follow from others. The rest are native.

class ReflectionException extends Exception {}

interface Reflector extends Stringable {}

class Reflection
{
    public static function getModifierNames(int $modifiers): array
    {
        $names = [
            'abstract' => ReflectionMethod::IS_ABSTRACT,
            'final' => ReflectionMethod::IS_FINAL,
            'virtual' => ReflectionProperty::IS_VIRTUAL,
            'public' => ReflectionMethod::IS_PUBLIC,
            'private' => ReflectionMethod::IS_PRIVATE,
            'protected' => ReflectionMethod::IS_PROTECTED,
            'protected(set)' => ReflectionProperty::IS_PROTECTED_SET,
            'private(set)' => ReflectionProperty::IS_PRIVATE_SET,
            'static' => ReflectionMethod::IS_STATIC,
            'readonly' => ReflectionProperty::IS_READONLY | ReflectionClass::IS_READONLY,
        ];
        return array_keys(array_filter($names, static fn ($bits) => $modifiers & $bits));
    }
}

class ReflectionClass implements Reflector
{
    public const int IS_IMPLICIT_ABSTRACT = 16;
    public const int IS_EXPLICIT_ABSTRACT = 64;
    public const int IS_FINAL = 32;
    public const int IS_READONLY = 65536;
    public const int SKIP_INITIALIZATION_ON_SERIALIZE = 8;
    public const int SKIP_DESTRUCTOR = 16;

    public string $name;

    private function __clone(): void {}

    public function isFinal(): bool { return (bool) (self::getModifiers() & self::IS_FINAL); }
    public function isReadOnly(): bool { return (bool) (self::getModifiers() & self::IS_READONLY); }

    public function getExtension(): ?ReflectionExtension
    {
        return self::isInternal() ? new ReflectionExtension(self::getExtensionName()) : null;
    }
}

class ReflectionObject extends ReflectionClass {}

class ReflectionEnum extends ReflectionClass
{
    public function __construct(object|string $objectOrClass)
    {
        parent::__construct($objectOrClass);
        if (!parent::isEnum()) {
            throw new ReflectionException("Class \"$this->name\" is not an enum", -1);
        }
    }

    public function isBacked(): bool { return self::getBackingType() !== null; }
}

abstract class ReflectionFunctionAbstract implements Reflector
{
    public string $name;

    private function __clone(): void {}

    public function getExtension(): ?ReflectionExtension
    {
        $name = self::getExtensionName();
        return $name ? new ReflectionExtension($name) : null;
    }
}

class ReflectionFunction extends ReflectionFunctionAbstract
{
    public const int IS_DEPRECATED = 2048;

    #[Deprecated(since: '8.0', message: 'as ReflectionFunction can no longer be constructed for disabled functions')]
    public function isDisabled(): bool { return false; }
}

class ReflectionMethod extends ReflectionFunctionAbstract
{
    public const int IS_STATIC = 16;
    public const int IS_PUBLIC = 1;
    public const int IS_PROTECTED = 2;
    public const int IS_PRIVATE = 4;
    public const int IS_ABSTRACT = 64;
    public const int IS_FINAL = 32;

    public string $class;

    public function isPublic(): bool { return (bool) (self::getModifiers() & self::IS_PUBLIC); }
    public function isPrivate(): bool { return (bool) (self::getModifiers() & self::IS_PRIVATE); }
    public function isProtected(): bool { return (bool) (self::getModifiers() & self::IS_PROTECTED); }
    public function isAbstract(): bool { return (bool) (self::getModifiers() & self::IS_ABSTRACT); }
    public function isFinal(): bool { return (bool) (self::getModifiers() & self::IS_FINAL); }
    public function isConstructor(): bool { return strtolower(parent::getName()) === '__construct'; }
    public function isDestructor(): bool { return strtolower(parent::getName()) === '__destruct'; }

    #[Deprecated(since: '8.5', message: 'as it has no effect since PHP 8.1')]
    public function setAccessible(bool $accessible): void {}
}

class ReflectionParameter implements Reflector
{
    public string $name;

    private function __clone(): void {}

    public function allowsNull(): bool { return self::getType()?->allowsNull() ?? true; }
    public function isDefaultValueConstant(): bool { return self::getDefaultValueConstantName() !== null; }

    #[Deprecated(since: '8.0', message: 'use ReflectionParameter::getType() instead')]
    public function isArray(): bool { return ltrim((string) self::getType(), '?') === 'array'; }

    #[Deprecated(since: '8.0', message: 'use ReflectionParameter::getType() instead')]
    public function isCallable(): bool { return ltrim((string) self::getType(), '?') === 'callable'; }

    #[Deprecated(since: '8.0', message: 'use ReflectionParameter::getType() instead')]
    public function getClass(): ?ReflectionClass
    {
        $type = self::getType();
        while ($type && !$type instanceof ReflectionNamedType) {
            $type = $type->getTypes()[0];
        }
        $name = $type?->getName();
        if ($name === 'self' || $name === 'parent') {
            $class = self::getDeclaringClass()
                ?? throw new ReflectionException("Parameter uses \"$name\" as type but function is not a class member");
            return ($name === 'self' ? $class : $class->getParentClass())
                ?: throw new ReflectionException('Parameter uses "parent" as type although class does not have a parent');
        }
        return $type && !$type->isBuiltin() ? new ReflectionClass($name) : null;
    }
}

enum PropertyHookType: string
{
    case Get = 'get';
    case Set = 'set';
}

class ReflectionProperty implements Reflector
{
    public const int IS_STATIC = 16;
    public const int IS_READONLY = 128;
    public const int IS_PUBLIC = 1;
    public const int IS_PROTECTED = 2;
    public const int IS_PRIVATE = 4;
    public const int IS_ABSTRACT = 64;
    public const int IS_PROTECTED_SET = 2048;
    public const int IS_PRIVATE_SET = 4096;
    public const int IS_VIRTUAL = 512;
    public const int IS_FINAL = 32;

    public string $name;
    public string $class;

    private function __clone(): void {}

    public function isPublic(): bool { return (bool) (self::getModifiers() & self::IS_PUBLIC); }
    public function isPrivate(): bool { return (bool) (self::getModifiers() & self::IS_PRIVATE); }
    public function isProtected(): bool { return (bool) (self::getModifiers() & self::IS_PROTECTED); }
    public function isPrivateSet(): bool { return (bool) (self::getModifiers() & self::IS_PRIVATE_SET); }
    public function isProtectedSet(): bool { return (bool) (self::getModifiers() & self::IS_PROTECTED_SET); }
    public function isStatic(): bool { return (bool) (self::getModifiers() & self::IS_STATIC); }
    public function isReadOnly(): bool { return (bool) (self::getModifiers() & self::IS_READONLY); }
    public function isAbstract(): bool { return (bool) (self::getModifiers() & self::IS_ABSTRACT); }
    public function isVirtual(): bool { return (bool) (self::getModifiers() & self::IS_VIRTUAL); }
    public function isFinal(): bool { return (bool) (self::getModifiers() & self::IS_FINAL); }
    public function isDynamic(): bool { return !self::isDefault(); }
    public function hasHooks(): bool { return (bool) self::getHooks(); }
    public function hasHook(PropertyHookType $type): bool { return isset(self::getHooks()[$type->value]); }
    public function getHook(PropertyHookType $type): ?ReflectionMethod { return self::getHooks()[$type->value] ?? null; }

    #[Deprecated(since: '8.5', message: 'as it has no effect since PHP 8.1')]
    public function setAccessible(bool $accessible): void {}
}

class ReflectionClassConstant implements Reflector
{
    public const int IS_PUBLIC = 1;
    public const int IS_PROTECTED = 2;
    public const int IS_PRIVATE = 4;
    public const int IS_FINAL = 32;

    public string $name;
    public string $class;

    private function __clone(): void {}

    public function isPublic(): bool { return (bool) (self::getModifiers() & self::IS_PUBLIC); }
    public function isPrivate(): bool { return (bool) (self::getModifiers() & self::IS_PRIVATE); }
    public function isProtected(): bool { return (bool) (self::getModifiers() & self::IS_PROTECTED); }
    public function isFinal(): bool { return (bool) (self::getModifiers() & self::IS_FINAL); }
}

class ReflectionEnumUnitCase extends ReflectionClassConstant
{
    public function __construct(object|string $class, string $constant)
    {
        parent::__construct($class, $constant);
        if (!parent::isEnumCase()) {
            throw new ReflectionException("Constant $this->class::$this->name is not a case");
        }
    }
}

class ReflectionEnumBackedCase extends ReflectionEnumUnitCase
{
    public function __construct(object|string $class, string $constant)
    {
        parent::__construct($class, $constant);
        if (!parent::getEnum()->isBacked()) {
            throw new ReflectionException("Enum case $this->class::$this->name is not a backed case");
        }
    }

    public function getBackingValue(): int|string { return parent::getValue()->value; }
}

class ReflectionConstant implements Reflector
{
    public string $name;

    public function getExtension(): ?ReflectionExtension
    {
        $name = self::getExtensionName();
        return $name ? new ReflectionExtension($name) : null;
    }
}

abstract class ReflectionType implements Stringable
{
    private function __clone(): void {}
}

class ReflectionNamedType extends ReflectionType {}

class ReflectionUnionType extends ReflectionType {}

class ReflectionIntersectionType extends ReflectionType {}

class ReflectionAttribute implements Reflector
{
    public const int IS_INSTANCEOF = 2;

    public string $name;

    private function __clone(): void {}

    private function __construct()
    {
        throw new ReflectionException('Cannot directly instantiate ReflectionAttribute');
    }
}

final class ReflectionGenerator {}

final class ReflectionFiber
{
    public function getExecutingFile(): ?string { return array_column($this->getTrace(), 'file')[0] ?? null; }
    public function getExecutingLine(): ?int { return array_column($this->getTrace(), 'line')[0] ?? null; }
}

final class ReflectionReference
{
    private function __clone(): void {}

    private function __construct()
    {
        throw new ReflectionException('Use ReflectionReference::fromArrayElement() instead');
    }
}
